//! The built-in examples and pictures.

use shaderfit::internals::gallery::{EXAMPLES, Example, ICON, PHOTOS};
use shaderfit::picture::Picture;

#[test]
fn every_built_in_picture_decodes() {
    let targets = EXAMPLES.iter().map(|example| example.target);
    let photos = PHOTOS.iter().map(|photo| photo.picture);
    for bytes in targets.chain(photos).chain([ICON]) {
        assert!(Picture::decode(bytes).unwrap().size().width >= 256);
    }
}

#[test]
fn an_example_brings_the_channel_it_reads() {
    for example in EXAMPLES {
        assert_eq!(Example::named(example.name), Some(example));
        let reads_channel = example.shader.contains("iChannel0");
        assert_eq!(example.channel.is_some(), reads_channel, "{}", example.name);
    }
}
