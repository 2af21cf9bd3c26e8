"""Finds things in images and depth, and reads facts from them."""
