//! Every integration test, in one binary so that it links once.

mod commands;
mod compiler;
mod compute;
mod derivatives;
mod export_command;
mod export_meaning;
mod exports;
mod files;
mod fitting;
mod gallery;
mod glsl;
mod inputs;
mod jobs;
mod losses;
mod native;
mod outputs;
mod picture_colours;
mod picture_forms;
mod pictures;
mod projects;
mod renderer;
mod several_pictures;
mod shader_forms;
mod shader_limits;
mod shaders;
mod snapshots;
mod starters;
mod svg_pictures;
mod texture_loss;
mod tracing;
#[cfg(feature = "window")]
mod window;
mod wires;
mod write_back;
