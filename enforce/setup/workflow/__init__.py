"""Works out the steps of the GitHub Actions job from a project's files. Nothing of the project is started."""
