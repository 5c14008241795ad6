"""What every report is made of: numbers, tables, figures and the page."""
