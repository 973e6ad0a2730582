"""What no single fit shows: uniform sections, rock and faulty sensors."""
