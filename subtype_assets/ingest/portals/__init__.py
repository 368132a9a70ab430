"""What portals deliver: cBioPortal studies, GDC downloads, and mutations as MAF."""
