"""What users get to see: tables, plots and pages."""
