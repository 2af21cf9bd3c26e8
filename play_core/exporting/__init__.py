"""Writes play sessions as data sets. docs/data.md describes them."""
