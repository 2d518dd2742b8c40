"""From findings to files: tables first, and then figures and pages drawn from those alone."""
