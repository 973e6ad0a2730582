"""How often pavinv is right, on synthetic data. The tests run the same checks on fewer cases."""
