//! The native render: its inputs, its pictures and its errors.

use shaderfit::internals::front::{self, Inputs};
use shaderfit::internals::gpu::{Gpu, GpuError, Native};
use shaderfit::picture::{Channel, Filter, Picture, Size, Wrap};

use crate::shaders::{GPU, assert_colour, assert_draws, draw, shadertoy, source};

/// Red and green on top, blue and white below.
fn quarters(wrap: Wrap, filter: Filter) -> Option<Channel> {
    let pixels = vec![
        [1.0, 0.0, 0.0, 1.0],
        [0.0, 1.0, 0.0, 1.0],
        [0.0, 0.0, 1.0, 1.0],
        [1.0; 4],
    ];
    Some(Channel {
        picture: Picture::new(
            Size {
                width: 2,
                height: 2,
            },
            pixels,
        )
        .into(),
        wrap,
        filter,
    })
}

#[test]
fn the_picture_is_opaque_clamped_and_black_where_undefined() {
    let body = "if (p.x > 1.) discard; c = vec4(2., -1., uintBitsToFloat(0x7FC00000u), .25);";
    let picture = draw(&source(&shadertoy("", body)), &Inputs::default(), 2, 1);
    assert_eq!(
        picture.pixels(),
        [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]]
    );
}

#[test]
fn tiles_join_up_with_their_derivatives_right() {
    let (width, height) = (1031, 517);
    let body = "c.rgb = vec3(p / iResolution.xy, dFdx(.25 * p.x) + dFdy(.5 * p.y));";
    let picture = draw(
        &source(&shadertoy("", body)),
        &Inputs::default(),
        width,
        height,
    );
    for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
        let expected = [
            (x as f32 + 0.5) / width as f32,
            1.0 - (y as f32 + 0.5) / height as f32,
            0.75,
        ];
        assert_colour(picture.pixel(x, y), expected);
    }
}

#[test]
fn a_picture_may_be_wider_than_any_texture() {
    let width = GPU.device.limits().max_texture_dimension_2d + 1;
    let picture = draw(
        &source(&shadertoy("", "c.x = p.x / iResolution.x;")),
        &Inputs::default(),
        width,
        1,
    );
    assert_colour(picture.pixel(width - 1, 0), [1.0, 0.0, 0.0]);
}

#[test]
fn one_pipeline_draws_any_values() {
    let module = front::compile(&source(&shadertoy("", "c.x = .5;"))).unwrap();
    let native = Native::new(&GPU, &module).unwrap();
    for value in [0.25, 0.75] {
        let picture = native
            .render(
                &[value],
                &Inputs::default(),
                Size {
                    width: 1,
                    height: 1,
                },
            )
            .unwrap();
        assert_eq!(picture.pixel(0, 0)[0], value);
    }
}

#[test]
fn every_input_arrives() {
    let inputs = Inputs {
        time: 1.0,
        time_delta: 2.0,
        frame: 3,
        frame_rate: 4.0,
        mouse: [0.0, 0.0, 0.0, 5.0],
        date: [6.0, 0.0, 0.0, 0.0],
        sample_rate: 7.0,
        channels: [None, None, None, quarters(Wrap::Clamp, Filter::Linear)],
        ..Inputs::default()
    };
    let body = "c.x = float[](iChannelTime[1], iTime, iTimeDelta, float(iFrame), iFrameRate, iMouse.w, iDate.x, iSampleRate,
        iChannelResolution[3].y * 4.)[int(p.x)] / 8.;";
    let picture = draw(&source(&shadertoy("", body)), &inputs, 9, 1);
    for x in 0..9 {
        assert_eq!(picture.pixel(x, 0)[0], x as f32 / 8.0);
    }
}

#[test]
fn channels_wrap_filter_and_start_at_the_bottom_left() {
    let channels = [
        quarters(Wrap::Repeat, Filter::Nearest),
        quarters(Wrap::Clamp, Filter::Linear),
        None,
        None,
    ];
    let inputs = Inputs {
        channels,
        ..Inputs::default()
    };
    let check = |text: &str, expected| {
        assert_colour(draw(&source(text), &inputs, 1, 1).pixel(0, 0), expected)
    };
    let globals = "vec4 at(highp sampler2D s, float u) { return texture(s, vec2(u, .25)); }";
    for (colour, expected) in [
        ("at(iChannel0, 1.4)", [0.0, 0.0, 1.0]),
        ("at(iChannel1, 1.4) * at(iChannel0, .9)", [1.0; 3]),
        ("textureLod(iChannel1, vec2(.5, .75), 3.)", [0.5, 0.5, 0.0]),
        (
            "texelFetch(iChannel0, textureSize(iChannel0, 0) - 1, 0)",
            [0.0, 1.0, 0.0],
        ),
        (
            "texelFetch(iChannel0, ivec2(2), 0) + texture(iChannel2, p)",
            [0.0; 3],
        ),
    ] {
        check(&shadertoy(globals, &format!("c = {colour};")), expected);
    }
    check(
        "uniform sampler2D u_tex1; void main() { gl_FragColor = texture2D(u_tex1, vec2(.5, .75)); }",
        [0.5, 0.5, 0.0],
    );
    check(
        r#"/*{"INPUTS": [{"NAME": "photo", "TYPE": "image"}]}*/ void main() { gl_FragColor = IMG_PIXEL(photo, vec2(.5)); }"#,
        [0.0, 0.0, 1.0],
    );
    let wgsl = "@group(1) @binding(0) var photo: texture_2d<f32>; @group(1) @binding(1) var s: sampler;
        @fragment fn f() -> @location(0) vec4f {
            return textureSample(photo, s, vec2f(0.25)) + textureLoad(photo, textureDimensions(photo) - vec2u(1, 2), 0);
        }";
    check(wgsl, [1.0, 1.0, 0.0]);
}

#[test]
fn only_channels_that_are_reached_count_as_read() {
    let text = shadertoy(
        "vec4 unused() { return texture(iChannel0, vec2(0)); }",
        "c = texture(iChannel2, p) + iChannelResolution[1].x;",
    );
    assert_eq!(
        front::compile(&source(&text)).unwrap().channels(),
        [false, false, true, false]
    );
    assert_draws(&text, [0.0; 3]);
}

#[test]
fn device_errors_are_returned() {
    let empty = wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::empty(),
        mapped_at_creation: false,
    };
    assert!(matches!(
        GPU.checked(|| GPU.device.create_buffer(&empty)),
        Err(GpuError::Failed(_))
    ));
    let lost = Gpu::open(None).unwrap();
    let native = Native::new(&lost, &front::compile(&source(&shadertoy("", ""))).unwrap()).unwrap();
    lost.device.destroy();
    assert!(
        native
            .render(
                &[],
                &Inputs::default(),
                Size {
                    width: 1,
                    height: 1
                }
            )
            .is_err()
    );
    let unknown = Gpu::open(Some("abacus")).unwrap_err().to_string();
    assert!(unknown.contains(&GPU.name()), "{unknown}");
}
