//! Mip levels, samplers, cube maps and volumes.

use shaderfit::export::{Format, Options, export};
use shaderfit::picture::{Channel, Media};
use shaderfit::source::Source;
use shaderfit::{Inputs, Picture, Shader, Size};

use super::{SIZE, assert_draws, at_frame, shows, tab, text, toy};

/// Stripes of one texel in red and of two in green, so that level 1 has none of the first, and level 2 neither.
pub fn stripes() -> Inputs {
    let size = Size::new(16, 16).unwrap();
    let picture = Picture::from_fn(size, |x, y| [(x % 2) as f32, (y / 2 % 2) as f32, 0.25, 1.0]);
    Inputs {
        channels: [Some(Channel::from(picture)), None, None, None],
        ..Inputs::default()
    }
}

#[test]
fn every_way_to_choose_a_mip_level_chooses_it() {
    // Level 0 is 1 in red and green at the first place, and level 1 in green at the second.
    let places = "vec2 fine = vec2(1.5, 0.5) / 16.0, coarse = vec2(1) / 16.0;";
    for (read, expected) in [
        ("textureLod(iChannel0, fine, 0.0)", [1.0, 1.0]),
        ("textureLod(iChannel0, coarse, 1.0)", [0.5, 1.0]),
        ("textureLod(iChannel0, coarse, 1.5)", [0.5, 0.75]),
        ("textureLod(iChannel0, fine, 99.0)", [0.5, 0.5]),
        (
            "textureGrad(iChannel0, coarse, vec2(0), vec2(0, 0.125))",
            [0.5, 1.0],
        ),
        ("texture(iChannel0, coarse + floor(p))", [0.5, 0.5]),
        ("texture(iChannel0, coarse + floor(p), -3.0)", [0.5, 1.0]),
        ("texelFetch(iChannel0, ivec2(0), 1)", [0.5, 1.0]),
        ("vec4(textureSize(iChannel0, 2), 2, 8) / 8.0", [0.5, 0.5]),
    ] {
        let text = format!("void mainImage(out vec4 c, vec2 p) {{ {places} c = {read}; }}");
        let shader = Shader::from_text(read, text).unwrap();
        assert_draws(&shader, &stripes(), 0.01, |_, _| {
            [expected[0], expected[1], 0.25]
        });
        for format in [Format::Frag, Format::Wgsl] {
            let exported = export(shader.source(), format, &Options::default()).unwrap();
            let again = Shader::from_text(read, exported).unwrap_or_else(|error| panic!("{error}"));
            let [r, g, ..] = again.render(SIZE, &stripes()).unwrap().pixel(3, 3);
            assert!(
                (r - expected[0]).abs() + (g - expected[1]).abs() < 0.01,
                "{read} as {format:?}"
            );
        }
    }
}

#[test]
fn vs_codes_lines_say_how_a_channel_is_read() {
    let text = "#iChannel0 \"file://a.png\"\n#iChannel0::WrapMode \"Mirror\"\n#iChannel0::MagFilter \"Nearest\"
        #iChannel1 \"self\"
        void mainImage(out vec4 c, vec2 p) { c = 0.25 * texture(iChannel0, vec2(1.01, 0.01)) + texture(iChannel1, p); }";
    let shader = Shader::from_text("a.glsl", text).unwrap();
    let (mut inputs, asked) = (stripes(), shader.source().sampling()[0]);
    let channel = inputs.channels[0].as_mut().unwrap();
    (channel.wrap, channel.filter, inputs.frame) = (asked.wrap, asked.filter, 2);
    assert_draws(&shader, &inputs, 1e-3, |_, _| [0.75, 0.75, 0.1875]);
}

/// A direction for each pixel that crosses every face, and the colour that stands for it.
const RAY: &str = "normalize(vec3(sin(9.0 * uv.x), 4.0 * uv.y - 2.0, cos(9.0 * uv.x)))";

fn colour_of_ray(u: f32, v: f32) -> [f32; 3] {
    let ray = [(9.0 * u).sin(), 4.0 * v - 2.0, (9.0 * u).cos()];
    ray.map(|along| 0.5 + 0.5 * along / (1.0 + ray[1] * ray[1]).sqrt())
}

#[test]
fn a_cube_map_pass_is_read_by_direction() {
    let shader = toy(&[
        tab(
            "Image",
            &format!("c = texture(iChannel0, {RAY});"),
            &[("Cube", "linear")],
        ),
        tab("Cube", "c = vec4(0.5 + 0.5 * ray, 1);", &[]),
    ]);
    let picture = shader.render(SIZE, &at_frame(0)).unwrap();
    let expected = Picture::from_fn(SIZE, |x, y| {
        let [r, g, b] = colour_of_ray((x as f32 + 0.5) / 36.0, (19.5 - y as f32) / 20.0);
        [r, g, b, 1.0]
    });
    let pairs = picture
        .pixels()
        .as_flattened()
        .iter()
        .zip(expected.pixels().as_flattened());
    assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
fn cube_maps_and_volumes_come_from_files_or_get_stand_ins() {
    let folder = tempfile::tempdir().unwrap();
    for face in 0..6 {
        let paint = |x, y| {
            let [s, t] = [x, y].map(|at| (at as f32 + 0.5) / 8.0 - 1.0);
            let faces = [
                [1.0, -t, -s],
                [-1.0, -t, s],
                [s, 1.0, t],
                [s, -1.0, -t],
                [s, -t, 1.0],
                [-s, -t, -1.0],
            ];
            let [r, g, b] =
                faces[face].map(|along| 0.5 + 0.5 * along / (1.0 + s * s + t * t).sqrt());
            [r, g, b, 1.0]
        };
        let name = ["Cube.png".to_owned(), format!("Cube_{face}.png")][face.min(1)].clone();
        let picture = Picture::from_fn(Size::new(16, 16).unwrap(), paint);
        picture.save(folder.path().join(name)).unwrap();
    }
    let mut volume = [
        *b"BIN\n",
        [2, 0, 0, 0],
        [2, 0, 0, 0],
        [2, 0, 0, 0],
        [4, 0, 0, 0],
    ]
    .to_vec();
    volume.extend((0..8).map(|at| [1, 2, 4, 0].map(|bit| if at & bit == 0 { 0 } else { 255 })));
    std::fs::write(folder.path().join("box.bin"), volume.as_flattened()).unwrap();

    let check = |read: &str, input, expected: fn(f32, f32) -> [f32; 3]| {
        let shader = toy(&[tab("Image", &format!("c = {read};"), &[input])]);
        let mut inputs = Inputs::default();
        assert_eq!(inputs.absent_media(shader.source())[0].file, input.0);
        let stand_in = shader.render(SIZE, &inputs).unwrap();
        assert_ne!(stand_in.pixel(0, 0), stand_in.pixel(20, 15));
        inputs.media = Media::open(folder.path(), &shader.source().media()).unwrap();
        assert_eq!(inputs.absent_media(shader.source()), []);
        assert_draws(&shader, &inputs, 0.012, expected);
    };
    check(
        &format!("textureLod(iChannel0, {RAY}, 0.0)"),
        ("Cube.png", "mipmap"),
        colour_of_ray,
    );
    let inside = "texture(iChannel0, 0.25 + 0.5 * vec3(uv, 0.3))";
    check(inside, ("box.bin", "mipmap"), |u, v| [u, v, 0.3]);

    std::fs::remove_file(folder.path().join("Cube_4.png")).unwrap();
    let source = Source::new("a.json", text(&[shows(("Cube.png", "linear"))])).unwrap();
    let error = Media::open(folder.path(), &source.media()).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("Cube_4.png: a cube map needs six"),
        "{error}"
    );
}
