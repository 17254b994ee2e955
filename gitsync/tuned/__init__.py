"""TuneD profiles as TuneD loads them. Nothing here knows Kubernetes."""
