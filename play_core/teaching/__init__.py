"""Turns what a person shows on a real arm into a demo that plays. The dialogue is in `play_cli.teach`."""
