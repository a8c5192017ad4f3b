//! Submits a job to the back end that its configuration names.
