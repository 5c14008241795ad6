"""Outcomes that another system recorded in a table, which join an audit at its estimates."""
