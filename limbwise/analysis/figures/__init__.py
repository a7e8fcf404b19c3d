"""Draw figures and reports for print. matplotlib is slow to import, so only a job that draws one imports these."""
