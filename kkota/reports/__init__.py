"""What all reports share: intervals, tables, plots and pages."""
