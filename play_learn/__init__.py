"""What play's data feeds."""
