"""Settings, the retimer, and running a job."""
