"""Any other runner, through the JUnit XML that it writes."""
