"""Puts right what no demo can start from, by depth alone. docs/unattended.md describes it."""
