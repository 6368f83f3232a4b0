//! What each pass of a shader draws into, and what feeds its channels.
//!
//! The passes run in order, once a frame, and the last is the one that is shown. A pass that reads an
//! earlier one sees this frame's picture; one that reads itself or a later one sees the last frame's.

use super::limits::CHANNELS;
use super::{Sampling, Source};
use crate::picture::{Dimension, MediumName, Size};

/// The side of a face of Shadertoy's cube map pass.
pub(crate) const CUBE_SIDE: u32 = 1024;
pub(crate) const BLACK: [u8; 4] = [0, 0, 0, 255];

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Pass {
    /// The title of its tab, if it has one and is not the last.
    pub name: String,
    pub canvas: Canvas,
    /// Whether its host keeps only values from 0 to 1.
    pub is_clamped: bool,
    pub feeds: [Feed; CHANNELS],
}

/// What a pass draws into.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub(crate) enum Canvas {
    /// A buffer of the picture's size.
    #[default]
    Picture,
    /// A buffer whose width and height these formulas give.
    Sized([String; 2]),
    /// The six faces of a cube map, one below the other.
    Cube,
}

/// What a channel reads.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub(crate) enum Feed {
    /// A picture that the caller must bind.
    #[default]
    Given,
    /// Black.
    Empty(Dimension),
    /// One colour all over, as a keyboard or a sound that is silent has.
    Plain(Size, [u8; 4]),
    Medium(MediumName),
    /// What the pass of this index has drawn.
    Pass(usize, Dimension),
}

impl Feed {
    pub fn dimension(&self) -> Dimension {
        match *self {
            Feed::Given | Feed::Plain(..) => Dimension::Flat,
            Feed::Medium(MediumName { dimension, .. })
            | Feed::Empty(dimension)
            | Feed::Pass(_, dimension) => dimension,
        }
    }

    /// Whether a picture that the caller binds to the channel takes its place.
    pub fn takes_picture(&self) -> bool {
        self.dimension() == Dimension::Flat && !matches!(self, Feed::Pass(..))
    }
}

impl Source {
    /// Whether some pass reads what another, or an earlier frame, has drawn.
    pub fn has_buffers(&self) -> bool {
        (self.feeds()).any(|(_, feed)| matches!(feed, Feed::Pass(..)))
    }

    /// The files that a Shadertoy export asks for, for [`Media::open`](crate::picture::Media::open).
    pub fn media(&self) -> Vec<MediumName> {
        self.media_beside([false; CHANNELS])
    }

    /// Those that are still wanted where some channels have pictures bound to them.
    pub(crate) fn media_beside(&self, is_bound: [bool; CHANNELS]) -> Vec<MediumName> {
        let named = self.feeds().filter_map(|(channel, feed)| match feed {
            _ if is_bound[channel] && feed.takes_picture() => None,
            Feed::Medium(name) => Some(name.clone()),
            _ => None,
        });
        Vec::from_iter(std::collections::BTreeSet::from_iter(named))
    }

    /// For each channel, the name of the texture that reads a picture through it, if the shader declares one.
    pub fn channel_names(&self) -> [Option<String>; CHANNELS] {
        std::array::from_fn(|channel| {
            let readers = self
                .passes
                .iter()
                .filter(|it| it.pass.feeds[channel].takes_picture());
            readers
                .rev()
                .find_map(|syntax| syntax.channels[channel].clone())
        })
    }

    /// For each channel, the wrap and filter to bind a picture with, unless a person chooses others.
    pub fn sampling(&self) -> [Sampling; CHANNELS] {
        std::array::from_fn(|channel| {
            let reader = self.passes.iter().rfind(|syntax| {
                let feed = &syntax.pass.feeds[channel];
                feed.takes_picture() && !matches!(feed, Feed::Empty(_))
            });
            reader.map_or_else(Sampling::default, |syntax| syntax.sampling[channel])
        })
    }

    fn feeds(&self) -> impl Iterator<Item = (usize, &Feed)> {
        (self.passes.iter()).flat_map(|syntax| syntax.pass.feeds.iter().enumerate())
    }

    /// For each pass, the same shader with that pass as its [`Self::syntax`].
    pub(crate) fn passes(&self) -> impl Iterator<Item = Source> {
        self.passes.iter().map(|syntax| Source {
            syntax: syntax.clone(),
            ..self.clone()
        })
    }
}
