"""`kenang doctor`."""
