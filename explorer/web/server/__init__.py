"""The web server around the Streamlit app."""
