"""What users ask of the crawler. Each job joins the stages for one command."""
