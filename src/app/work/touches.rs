//! Puts the window's questions to a [`Touch`].

use std::sync::Arc;

use super::drawing::{Shot, recall};
use super::same::Same;
use crate::source::Source;
use crate::touch::{Drag, Touch};
use crate::{Cancel, Error, Size};

/// A request, and for a grab, how far it has been pulled.
pub type Question = (Same<Request>, [f32; 2]);

pub struct Request {
    pub shot: Shot,
    /// That of the shot, with the ranges that the person has chosen.
    pub source: Source,
    pub cancel: Cancel,
    pub ask: Ask,
}

/// Points are in pixels, as `fragCoord`.
pub enum Ask {
    Ready,
    Spot([f32; 2]),
    Grab {
        point: [f32; 2],
        reach: f32,
    },
    Recolour {
        point: [f32; 2],
        colour: [f32; 3],
    },
    /// For the wires of the region that holds these points.
    Region(Box<dyn Fn([f32; 2]) -> bool + Send + Sync>),
    /// For the order of the moves from these values.
    Rank(Vec<f32>),
}

pub enum Answer {
    Spot(Vec<usize>),
    Pulled {
        changes: Vec<(usize, f32)>,
        handles: Vec<[f32; 2]>,
    },
    Recoloured(Vec<(usize, f32)>),
    Region(Vec<usize>),
    Ranked(Vec<usize>),
    /// Why nothing came of it.
    Refusal(String),
}

/// The work for a worker. Each answer goes with the token of its request, which may be stopped by the time it is read.
pub fn answer() -> impl FnMut(Question) -> Option<(Answer, Cancel)> {
    let (mut scene, mut drag) = (None, None);
    move |(request, offset)| {
        let wires = request.source.wires().iter().zip(&*request.shot.free);
        let shot = Shot {
            free: wires
                .map(|(wire, &free)| Touch::reaches(wire, free))
                .collect(),
            ..request.shot.clone()
        };
        let make = || shot.scene(&shot.moving()).map(Arc::new);
        // The CPU's render reports a shader that cannot be drawn.
        let touch = Touch {
            scene: recall(&mut scene, shot.scene_key(), make).ok()?.clone(),
            source: request.source.clone(),
            values: shot.values.to_vec(),
            free: request.shot.free.clone(),
            cancel: request.cancel.clone(),
        };
        let answer = work(&touch, (&request, offset), &mut drag);
        let answer = answer.unwrap_or_else(|error| Some(Answer::Refusal(error.to_string())));
        Some((answer?, touch.cancel))
    }
}

fn work(
    touch: &Touch,
    (request, offset): (&Same<Request>, [f32; 2]),
    drag: &mut Option<(Same<Request>, Option<Drag>)>,
) -> Result<Option<Answer>, Error> {
    let refusal = |why: &str| Answer::Refusal(why.into());
    Ok(Some(match &request.ask {
        Ask::Ready => {
            let pixel = Size::new(1, 1)?;
            touch.scene.render_at(pixel, &touch.values, &touch.cancel)?;
            return Ok(None);
        }
        &Ask::Spot(point) => Answer::Spot(touch.spot(point)?),
        &Ask::Grab { point, reach } => {
            match recall(drag, request.clone(), || touch.grab(point, reach, offset))? {
                Some(drag) => {
                    drag.pull(offset);
                    Answer::Pulled {
                        changes: drag.changes(),
                        handles: drag.handles(),
                    }
                }
                None => refusal("No free number moves this. Click it to see which draw it."),
            }
        }
        &Ask::Recolour { point, colour } => match touch.recolour(point, colour)? {
            changes if changes.is_empty() => refusal("No free colour draws that spot"),
            changes => Answer::Recoloured(changes),
        },
        Ask::Region(holds) => match touch.within(holds)? {
            wires if wires.is_empty() => refusal("No free number acts there"),
            wires => Answer::Region(wires),
        },
        Ask::Rank(earlier) => Answer::Ranked(touch.by_effect(earlier)?),
    }))
}
