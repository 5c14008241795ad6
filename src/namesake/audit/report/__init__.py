"""The report: the estimates and the verdict as sentences, tables, charts and a page."""
