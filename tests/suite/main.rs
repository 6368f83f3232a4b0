//! Every integration test, in one binary so that it links once.

mod files;
mod gallery;
mod picture_forms;
mod pictures;
