//! What a shader's alpha means, and when it is fitted.

use shaderfit::export::{Format, Options, export};
use shaderfit::picture::Crop;
use shaderfit::source::{Alpha, Setup, Source};
use shaderfit::{Control, Inputs, Picture, Runtime, Settings, Shader};

use crate::shaders::{assert_refused, hosted, shader, shadertoy, source, square};

fn glow(mark: &str, radius: f32, colour: &str) -> Shader {
    shader(&format!(
        "{mark}\nvarying vec2 uv;\nuniform float radius; // = {radius}
        void main() {{ float a = 1.0 - smoothstep(0.0, radius, distance(uv, vec2(0.5))); gl_FragColor = {colour}; }}"
    ))
}

fn transparent(shader: &Shader) -> Picture {
    (shader.render_transparent(&Runtime::default(), square(48), &Inputs::default())).unwrap()
}

#[test]
fn the_setup_overrides_a_line_which_overrides_the_host() {
    let (toy, main) = (shadertoy("", ""), "void main() {}");
    assert_eq!(source(&toy).alpha(), Alpha::Ignore);
    assert_eq!(source(main).alpha(), Alpha::Straight);
    let marked = format!("// @alpha straight\r\n{toy}");
    assert_eq!(source(&marked).alpha(), Alpha::Straight);
    let setup = Setup {
        alpha: Some(Alpha::Premultiplied),
        ..Setup::default()
    };
    let chosen = Source::with_setup("test", marked.as_bytes().into(), None, setup).unwrap();
    assert_eq!(chosen.alpha(), Alpha::Premultiplied);
    assert_refused(
        &format!("// @alpha premul\n{main}"),
        "// @alpha premul",
        "straight",
    );
}

#[test]
fn a_glow_is_fitted_by_its_alpha_alone() {
    let straight = ("", "vec4(1, 0.5, 0, a)");
    let target = transparent(&glow("", 0.3, straight.1));
    // What a crop leaves out does not count, and so is not taken as transparent.
    let half: Crop = "24x48+0+0".parse().unwrap();
    for (mark, colour) in [
        straight,
        ("// @alpha premultiplied", "a * vec4(1, 0.5, 0, 1)"),
    ] {
        let settings = Settings {
            steps: Some(100),
            ..Settings::default()
        };
        let (start, targets) = (glow(mark, 0.15, colour), [target.within(half).into()]);
        let fitted = shaderfit::fit(&start, &targets, &settings, &Control::default()).unwrap();
        let radius = fitted.shader.values()[0];
        assert!((radius - 0.3).abs() < 0.005, "{mark}: {radius}");
    }
}

#[test]
fn alpha_stays_a_weight_unless_both_sides_have_one() {
    let varied = glow("", 0.3, "vec4(a)");
    let (picture, inputs) = (transparent(&varied), Inputs::default());
    let fits = |shader: &Shader, picture: &Picture| shader.fits_alpha(picture, &inputs).unwrap();
    assert!(fits(&varied, &picture));
    let cropped = picture.over([0.0; 3]).within("9x9+0+0".parse().unwrap());
    assert!(!fits(&varied, &cropped.resized(square(31))));
    assert!(!fits(&glow("// @alpha ignore", 0.3, "vec4(a)"), &picture));
    assert!(!fits(&glow("", 0.3, "vec4(vec3(a), 1.0)"), &picture));
    let opaque = "varying vec2 at; void main() { gl_FragColor = vec4(at, 0.0, 1.0); }";
    let vertex =
        "in vec2 pos; out vec2 at; void main() { at = pos; gl_Position = vec4(pos, 0, 1); }";
    assert!(!fits(
        &Shader::new(hosted(opaque, vertex, "").unwrap()).unwrap(),
        &picture
    ));
    assert!(!fits(
        &shader("void main() { gl_FragColor.r = 0.5; }"),
        &picture
    ));
}

#[test]
fn exports_keep_alpha_and_its_meaning() {
    let original = glow("// @alpha premultiplied", 0.4, "a * vec4(1, 0.5, 0, 1)");
    let options = Options {
        size: square(48),
        ..Options::default()
    };
    for format in [Format::Frag, Format::Glsl, Format::Godot] {
        let text = export(original.source(), format, &options).unwrap();
        let pictures = [&Shader::from_text("export", text).unwrap(), &original].map(transparent);
        let [exported, wanted] = pictures.map(|picture| picture.pixel(30, 20));
        let is_close = (0..4).all(|channel| (exported[channel] - wanted[channel]).abs() < 1e-3);
        assert!(is_close && wanted[3] < 0.9, "{format:?}: {exported:?}");
    }
}
