"""`reprise-report`: a page of findings, figures and tables from a result file."""
