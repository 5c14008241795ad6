"""What people read: tables, findings and the report."""
