// Runs before Streamlit's own code. SERVER is set by the server.

// From /topics, Streamlit would first look for the server under /topics.
window.__streamlit = { BACKEND_BASE_URL: location.origin + SERVER.base };

// Once sign-in has ended, Streamlit would leave the posts on show under "status 401".
if (SERVER.signIn) {
  setInterval(async () => {
    const answer = await fetch(`${SERVER.base}/_stcore/health`).catch(() => null);
    if (answer?.status === 401) location.reload();
  }, 5000);
}
