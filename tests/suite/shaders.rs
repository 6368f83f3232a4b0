//! What the tests of shader text share.

use std::sync::LazyLock;

use shaderfit::Shader;
use shaderfit::internals::front::{self, Inputs};
use shaderfit::internals::gpu::{Gpu, Native};
use shaderfit::picture::{Picture, Size};
use shaderfit::source::{Attachment, Diagnostic, Setup, Source, SourceError};

pub static GPU: LazyLock<Gpu> =
    LazyLock::new(|| Gpu::open(None).unwrap_or_else(|error| panic!("{error}")));

/// A Shadertoy shader: `globals`, then a line with `body`, which sets `c` from the pixel `p`.
pub fn shadertoy(globals: &str, body: &str) -> String {
    format!("{globals}\nvoid mainImage(out vec4 c, vec2 p) {{ {body}\n}}")
}

pub fn source(text: &str) -> Source {
    Source::new("test", text).unwrap_or_else(|error| panic!("{error}"))
}

/// A file that goes with a shader.
pub fn attached(name: &str, text: &str) -> Option<Attachment> {
    Some(Attachment {
        path: name.into(),
        bytes: text.as_bytes().into(),
    })
}

/// A shader with a vertex shader and a values file, of which an empty one is left out.
pub fn hosted(text: &str, vertex: &str, values: &str) -> Result<Source, SourceError> {
    let setup = Setup {
        vertex: attached("test.vert", vertex).filter(|_| !vertex.is_empty()),
        values: attached("test.json", values).filter(|_| !values.is_empty()),
        ..Setup::default()
    };
    Source::with_setup("test", text.as_bytes().into(), None, setup)
}

/// The native picture, which the CPU's must match.
pub fn draw(source: &Source, inputs: &Inputs, width: u32, height: u32) -> Picture {
    let module = front::compile(source).unwrap_or_else(|error| panic!("{error}"));
    let native = Native::new(&GPU, &module).unwrap();
    let size = Size { width, height };
    let picture = native.render(&source.values(), inputs, size).unwrap();
    let on_cpu = match Shader::new(source.clone()).unwrap().render(size, inputs) {
        Err(shaderfit::Error::Lower {
            cause: front::LowerError::Unbound(_),
            ..
        }) => return picture,
        on_cpu => on_cpu.unwrap(),
    };
    for (cpu, native) in on_cpu.pixels().iter().zip(picture.pixels()) {
        let agree = cpu
            .iter()
            .zip(native)
            .all(|(cpu, native)| (cpu - native).abs() < 0.01);
        assert!(
            agree,
            "{}: the CPU draws {cpu:?} and wgpu {native:?}",
            source.text()
        );
    }
    picture
}

pub fn shader(text: &str) -> Shader {
    Shader::from_text("test", text).unwrap_or_else(|error| panic!("{error}"))
}

pub fn square(side: u32) -> Size {
    Size {
        width: side,
        height: side,
    }
}

/// The shaders in a folder of `tests/shaders`.
pub fn shaders_in(folder: &str) -> Vec<Shader> {
    let files = std::fs::read_dir(format!(
        "{}/tests/shaders/{folder}",
        env!("CARGO_MANIFEST_DIR")
    ));
    let mut shaders: Vec<_> = files
        .unwrap()
        .map(|file| Shader::open(file.unwrap().path()).unwrap())
        .collect();
    assert!(!shaders.is_empty());
    shaders.sort_by_key(|shader| shader.source().name().to_owned());
    shaders
}

/// The mean squared difference of two pictures of one size.
pub fn mean_error(a: &Picture, b: &Picture) -> f64 {
    let pairs = a
        .pixels()
        .iter()
        .zip(b.pixels())
        .flat_map(|(a, b)| (0..3).map(|channel| f64::from(a[channel] - b[channel])));
    pairs.map(|difference| difference * difference).sum::<f64>() / (3 * a.size().area()) as f64
}

#[track_caller]
pub fn assert_colour(pixel: [f32; 4], expected: [f32; 3]) {
    let is_close = pixel
        .iter()
        .zip(expected)
        .all(|(got, expected)| (got - expected).abs() < 2e-3);
    assert!(is_close, "{pixel:?} is not {expected:?}");
}

/// Checks the top left pixel of a 4×2 picture at time 0.25. Its `fragCoord` is (0.5, 1.5).
#[track_caller]
pub fn assert_draws(text: &str, expected: [f32; 3]) {
    assert_source_draws(&source(text), expected);
}

#[track_caller]
pub fn assert_source_draws(source: &Source, expected: [f32; 3]) {
    let inputs = Inputs {
        time: 0.25,
        ..Inputs::default()
    };
    assert_colour(draw(source, &inputs, 4, 2).pixel(0, 0), expected);
}

/// Why a shader is refused, whether on reading or on compiling.
#[track_caller]
pub fn refusal(text: impl Into<Vec<u8>>) -> Diagnostic {
    match Source::new("test", text) {
        Ok(source) => {
            front::compile(&source)
                .map(|_| ())
                .expect_err("it compiles")
                .0
        }
        Err(error) => error.0,
    }
}

/// Checks that a shader is refused with `cause` in the message, at the text `place`.
#[track_caller]
pub fn assert_refused(text: &str, place: &str, cause: &str) {
    let fault = refusal(text);
    let span = fault.place.as_ref().and_then(|place| place.span.clone());
    assert!(fault.cause.contains(cause), "{fault}");
    assert_eq!(span.map_or("", |span| &text[span]), place, "{fault}");
}
