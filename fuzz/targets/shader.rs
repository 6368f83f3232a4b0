//! What must hold for any text that is given as a shader.

use shaderfit::source::Source;

/// The text is refused with a message, or else its wires can be written and read again.
pub fn check(text: &[u8]) {
    let source = match Source::new("fuzzed", text) {
        Ok(source) => source,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    if source.wires().iter().all(|wire| !wire.span.is_empty()) {
        assert_eq!(source.with_values(&source.values()).bytes(), text);
    }
    for range in source.wires().iter().flat_map(|wire| &wire.range) {
        assert!(range.start().is_finite() && range.end().is_finite() && !range.is_empty());
    }
    let moved: Vec<f32> = (source.wires().iter())
        .map(|wire| wire.value - if wire.fixed.is_none() { 3.0 } else { 0.0 })
        .collect();
    let written = source.with_values(&moved);
    let again = source.with_bytes(written.bytes());
    assert!(again.is_ok(), "what was written cannot be read: {again:?}");
}
