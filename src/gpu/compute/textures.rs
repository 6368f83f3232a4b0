//! The channels' pictures on the device: one after another in a storage buffer.

use std::sync::{Arc, Mutex, Weak};

use wgpu::{BindGroup, BufferUsages};

use super::bindings::Layouts;
use super::memory::{allocate, bytes};
use crate::gpu::{Gpu, lock};
use crate::picture::{CHANNELS, Texels, Texture};

#[derive(Clone)]
pub struct Uploaded {
    pub bindings: BindGroup,
    /// The word at which each channel starts.
    pub first_words: [u32; CHANNELS],
}

type Pictures = [Option<Weak<Texture>>; CHANNELS];

/// Keeps each upload for as long as its pictures exist.
#[derive(Default)]
pub struct Textures(Mutex<Vec<(Pictures, Uploaded)>>);

impl Textures {
    pub fn get_or_upload(&self, gpu: &Gpu, layouts: &Layouts, texels: &Texels) -> Uploaded {
        let wanted = (texels.0.each_ref()).map(|picture| picture.as_ref().map(Arc::downgrade));
        let mut kept = lock(&self.0);
        kept.retain(|(pictures, _)| {
            pictures
                .iter()
                .flatten()
                .all(|weak| weak.strong_count() > 0)
        });
        let known = kept
            .iter()
            .find(|kept| addresses(&kept.0) == addresses(&wanted));
        if let Some((_, uploaded)) = known {
            return uploaded.clone();
        }
        let uploaded = upload(gpu, layouts, texels);
        kept.push((wanted, uploaded.clone()));
        uploaded
    }
}

fn addresses(pictures: &Pictures) -> [Option<*const Texture>; CHANNELS] {
    (pictures.each_ref()).map(|picture| picture.as_ref().map(Weak::as_ptr))
}

fn upload(gpu: &Gpu, layouts: &Layouts, texels: &Texels) -> Uploaded {
    let channels = texels.words();
    // A binding cannot be empty.
    let length = channels
        .iter()
        .map(|words| words.len())
        .sum::<usize>()
        .max(4);
    let buffer = allocate(gpu, bytes(length), BufferUsages::STORAGE);
    let mut end = 0;
    let first_words = channels.map(|words| {
        let first = end;
        end += words.len();
        if !words.is_empty() {
            gpu.queue
                .write_buffer(&buffer, bytes(first), bytemuck::cast_slice(words));
        }
        first as u32
    });
    Uploaded {
        bindings: layouts.texels.bind(gpu, [&buffer]),
        first_words,
    }
}
