"""Compares a posterior's predictions with measurements."""
