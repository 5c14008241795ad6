"""The one pipeline: items and names -> design -> model -> outcomes -> estimates -> report."""
