"""What people see: the terminal, result files and the HTML report."""
