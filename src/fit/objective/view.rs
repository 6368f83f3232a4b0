//! A target with the shader compiled for it.

use std::sync::Arc;

use super::sampling::Window;
use super::{Measure, Target};
use crate::engine::Cancel;
use crate::picture::Channel;
use crate::render::{Derivatives, Scene};
use crate::{Error, Picture, Shader};

pub struct View {
    pub picture: Arc<Picture>,
    /// The part of the picture that has weight.
    pub window: Window,
    /// Of the loss at each pixel.
    pub derivatives: Derivatives<3>,
    /// Of the colour itself, for a loss on the whole picture.
    pub of_colour: Derivatives<3>,
}

/// One for each target, or two where its alpha is fitted: how it shows on black, and how on white.
pub fn views(
    shader: &Shader,
    free: &[bool],
    targets: &[Target],
    measure: &Measure,
    cancel: &Cancel,
) -> Result<Vec<View>, Error> {
    let mut views: Vec<View> = vec![];
    for frames in targets.chunk_by(are_frames) {
        let (first, runtime) = (&frames[0], &measure.runtime);
        let (inputs, size) = (&first.inputs, first.picture.frame());
        let any = frames.iter().find(|frame| frame.picture.has_transparency());
        let backdrops = match shader.fits_alpha(&any.unwrap_or(first).picture, inputs)? {
            true => &[Some(0.0), Some(1.0)][..],
            false => &[None],
        };
        let mut compiled = vec![];
        for &backdrop in backdrops {
            let scene = match backdrop {
                Some(grey) => Scene::over(grey, shader, free, inputs, size, runtime)?,
                None => Scene::new(shader, free, inputs, size, runtime)?,
            };
            let of = |signal| Derivatives::new(scene.clone(), signal, measure.estimator, cancel);
            compiled.push((backdrop, of(Some(measure.loss.residual())), of(None)));
        }
        for Target { picture, inputs } in frames {
            for (backdrop, derivatives, of_colour) in &compiled {
                let picture = backdrop.map_or(picture.clone(), |grey| {
                    picture.masked_over([grey; 3]).into()
                });
                let window = match Window::of(&picture) {
                    Some(window) => window,
                    // An animation may begin or end on nothing.
                    None if frames.len() > 1 => continue,
                    None => return Err(Error::EmptyTarget),
                };
                views.push(View {
                    picture,
                    window,
                    derivatives: derivatives.at(inputs)?,
                    of_colour: of_colour.at(inputs)?,
                });
            }
        }
    }
    views.first().ok_or(Error::EmptyTarget)?;
    Ok(views)
}

/// Whether two targets differ in nothing that is compiled in, so that they can share their kernels.
fn are_frames(one: &Target, other: &Target) -> bool {
    let identity = |channel: &Option<Channel>| {
        (channel.as_ref())
            .map(|channel| (Arc::as_ptr(&channel.picture), channel.wrap, channel.filter))
    };
    let [ours, theirs] = [one, other].map(|target| target.inputs.channels.each_ref().map(identity));
    one.picture.frame() == other.picture.frame()
        && ours == theirs
        && one.inputs.media.is(&other.inputs.media)
}
