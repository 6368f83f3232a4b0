//! What the person is doing to the picture, and what has come of it.

use egui::Context;

use super::document::Document;
use super::previews::Previews;
use crate::Cancel;
use crate::app::work::same::Same;
use crate::app::work::touches::{self, Answer, Ask, Question, Request};
use crate::app::work::worker::Worker;

pub struct Touching {
    pub spot: Option<Spot>,
    pub hold: Option<Hold>,
    /// The wires that a fit moved, the largest effect first, and the earlier values that this is about.
    ranked: Vec<usize>,
    ranked_against: Option<Vec<f32>>,
    /// The code for which the worker has been told to get ready.
    readied: Option<u64>,
    /// Of the latest request.
    cancel: Cancel,
    worker: Worker<Question, Option<(Answer, Cancel)>>,
    ranker: Worker<Question, Option<(Answer, Cancel)>>,
}

/// A place that was clicked.
pub struct Spot {
    /// As `fragCoord`.
    pub point: [f32; 2],
    /// Those that draw it, the foremost first, once that is known.
    pub wires: Option<Vec<usize>>,
    /// How many wires the shader had. After an edit that changes this, the indices mean others.
    of: usize,
}

/// A drag, from the press until its last answer.
pub struct Hold {
    request: Same<Request>,
    pub wires: Vec<usize>,
    /// Points on the edges that are held, as `fragCoord`.
    pub handles: Vec<[f32; 2]>,
}

impl Touching {
    pub fn new(ctx: &Context) -> Self {
        Self {
            spot: None,
            hold: None,
            ranked: vec![],
            ranked_against: None,
            readied: None,
            cancel: Cancel::default(),
            worker: Worker::new(ctx, touches::answer()),
            ranker: Worker::new(ctx, touches::answer()),
        }
    }

    /// Asks about the picture as it now is, in place of whatever was asked before.
    pub fn ask(&mut self, ask: Ask, previews: &Previews, document: &Document) {
        self.let_go();
        let Some(request) = request(ask, previews, document, &self.cancel) else {
            return;
        };
        match request.ask {
            Ask::Spot(point) => {
                let (wires, of) = (None, request.source.wires().len());
                self.spot = Some(Spot { point, wires, of });
            }
            Ask::Grab { .. } => {
                self.hold = Some(Hold {
                    request: request.clone(),
                    wires: vec![],
                    handles: vec![],
                });
            }
            _ => {}
        }
        // A grab waits for its first pull.
        if self.hold.is_none() {
            self.worker.ask((request, [0.0; 2]));
        }
    }

    /// Compiles what a touch needs while the pointer is still on its way.
    pub fn get_ready(&mut self, previews: &Previews, document: &Document) {
        let code = document.current().map(|shader| shader.module().key());
        if code != self.readied && self.hold.is_none() && !self.is_busy() {
            self.readied = code;
            self.ask(Ask::Ready, previews, document);
        }
    }

    /// Says where the pointer has taken what it grabbed, as `fragCoord`.
    pub fn pull_to(&mut self, [x, y]: [f32; 2]) {
        if let Some(Hold { request, .. }) = &self.hold
            && let Ask::Grab { point, .. } = request.ask
        {
            (self.worker).ask((request.clone(), [x - point[0], y - point[1]]));
        }
    }

    /// Drops the request that is being worked on, and its answer.
    pub fn let_go(&mut self) {
        std::mem::take(&mut self.cancel).stop();
        self.hold = None;
        self.spot.take_if(|spot| spot.wires.is_none());
    }

    /// Takes in what the workers have found, and hands on what the rest of the window must act on.
    pub fn update(
        &mut self,
        previews: &Previews,
        document: &Document,
        is_fitting: bool,
    ) -> Option<Answer> {
        if let Some(Some((Answer::Ranked(wires), _))) = self.ranker.answer() {
            self.ranked = wires;
        }
        let earlier = document.start.as_ref().map(|start| &start.values);
        if is_fitting || earlier.is_none() {
            self.ranked_against = None;
        } else if earlier != self.ranked_against.as_ref() && document.is_read() {
            self.ranked_against = earlier.cloned();
            let ask = earlier.cloned().map(Ask::Rank);
            if let Some(request) =
                ask.and_then(|ask| request(ask, previews, document, &Cancel::default()))
            {
                self.ranker.ask((request, [0.0; 2]));
            }
        }

        // An answer about one text must not be written into another.
        if !document.is_compiled() {
            self.let_go();
        }
        self.spot.take_if(|spot| spot.of != previews.free.len());
        let answer = self.worker.answer().flatten();
        let answer = answer.and_then(|(answer, cancel)| (!cancel.is_cancelled()).then_some(answer));
        match (&answer, &mut self.spot, &mut self.hold) {
            (Some(Answer::Spot(wires)), Some(spot), _) => spot.wires = Some(wires.clone()),
            (Some(Answer::Pulled { changes, handles }), _, Some(hold)) => {
                hold.wires = changes.iter().map(|change| change.0).collect();
                hold.handles.clone_from(handles);
            }
            _ => {}
        }
        answer
    }

    /// The pointer is up. A drag ends once it has had its last answer.
    pub fn release(&mut self) {
        self.hold.take_if(|_| !self.worker.is_busy());
    }

    /// The wires that differ from before the fit, the largest effect first.
    pub fn moved(&self, document: &Document) -> Vec<usize> {
        let Some((start, shader)) = document.start.as_ref().zip(document.shader.as_ref()) else {
            return vec![];
        };
        let mut places = vec![usize::MAX; start.values.len()];
        for (place, &wire) in self.ranked.iter().enumerate() {
            places
                .get_mut(wire)
                .into_iter()
                .for_each(|own| *own = place);
        }
        let differs = |&wire: &usize| shader.wires()[wire].value != start.values[wire];
        let mut moved: Vec<usize> = (0..places.len()).filter(differs).collect();
        moved.sort_by_key(|&wire| places[wire]);
        moved
    }

    pub fn is_busy(&self) -> bool {
        self.worker.is_busy() || self.ranker.is_busy()
    }
}

fn request(
    ask: Ask,
    previews: &Previews,
    document: &Document,
    cancel: &Cancel,
) -> Option<Same<Request>> {
    let shot = previews.shot.clone().filter(|_| document.fault.is_none())?;
    let range = |wire: &_| document.project.range(wire);
    Some(Same::new(Request {
        source: shot.shader.source().with_ranges(range),
        shot,
        cancel: cancel.clone(),
        ask,
    }))
}
