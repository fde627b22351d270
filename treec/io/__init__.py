"""Files and frames in, as a `Sheet` of raw cells; files out, with nothing lost."""
