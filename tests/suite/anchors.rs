//! Locks, ranges and saved values follow their literals.

use base64::prelude::*;
use serde_json::json;
use shaderfit::export::{WiresError, read_wires};
use shaderfit::project::{Project, WireChoice};
use shaderfit::source::{Source, Wire};
use shaderfit::{Devices, Error};

use crate::shaders::{shadertoy, source};

const BODY: &str = "\nc = vec4(0.25);\nc *= 2.5;\n{ float k = 0.7; c.r += k; }\n{ float k = 0.8; c.g -= k * 0.1; }";

fn saved(source: &Source, values: &[f32], with_anchors: bool) -> Vec<u8> {
    let entry = |(wire, value): (&Wire, &f32)| match with_anchors {
        true => json!({ "name": wire.name, "anchor": wire.anchor(), "value": value, "free": true }),
        false => json!({ "name": wire.name, "value": value, "free": true }),
    };
    let wires: Vec<_> = source.wires().iter().zip(values).map(entry).collect();
    json!({ "wires": wires }).to_string().into_bytes()
}

#[test]
fn names_and_anchors_do_not_depend_on_values() {
    let typed = source(&shadertoy(
        "const vec3 TINT = vec3(0.3, 0.4, 0.5);",
        &format!("{BODY} c.rgb *= TINT;"),
    ));
    let identities = |source: &Source| {
        Vec::from_iter(
            source
                .wires()
                .iter()
                .map(|wire| (wire.name.clone(), wire.anchor().replace("/-", "/"))),
        )
    };
    for value in [1.4, -2.0, 0.0] {
        let written = typed.with_values(&vec![value; typed.wires().len()]);
        assert_eq!(identities(&source(&written.text())), identities(&typed));
    }
}

#[test]
fn a_range_turns_with_the_operator_of_its_number() {
    let added = source(&shadertoy("", "c.x = p.x + 0.5;"));
    let subtracted = source(&added.with_values(&[-0.25]).text());
    let (mut project, range) = (Project::default(), Some([-1.0, 2.0]));
    project.choose(&added.wires()[0], WireChoice { free: None, range });
    assert_eq!(project.range(&subtracted.wires()[0]), Some(-2.0..=1.0));
    project.choose(&subtracted.wires()[0], WireChoice::default());
    assert!(project.wires.is_empty());
}

#[test]
fn saved_values_find_their_literals_after_an_edit_or_are_refused_by_name() {
    let (typed, values) = (source(&shadertoy("", BODY)), [1.0, 2.0, 3.0, 4.0, 5.0]);
    let edited = |more: &str| source(&shadertoy("", &format!("\n{more}{BODY}")));
    let read = read_wires(&edited("p += 0.75;"), &saved(&typed, &values, true));
    assert_eq!(read.unwrap().values(), [0.75, 1.0, 2.0, 3.0, 4.0, 5.0]);
    for (twin, name) in [
        ("c *= 3.5;", "mainImage:4"),
        ("{ float k = 0.2; p *= k; }", "k"),
    ] {
        let read = read_wires(&edited(twin), &saved(&typed, &values, true));
        assert!(
            matches!(&read, Err(WiresError::Moved(moved)) if moved == name),
            "{read:?}"
        );
    }
}

#[test]
fn a_wires_file_without_anchors_is_read_only_while_its_lines_hold() {
    let (typed, values) = (source(&shadertoy("", BODY)), [1.0, 2.0, 3.0, 4.0, 5.0]);
    let file = saved(&typed, &values, false);
    assert_eq!(read_wires(&typed, &file).unwrap().values(), values);
    let edited = source(&shadertoy("", &format!("\np += 0.75;{BODY}")));
    assert!(matches!(
        read_wires(&edited, &file),
        Err(WiresError::Moved(_))
    ));

    let bright = source(&shadertoy(
        "vec3 tint = vec3(1.4, 0.5, 0.5);",
        "c.rgb = tint;",
    ));
    let file = br#"{"wires": [{"name": "tint.z", "value": 0.2, "free": true}]}"#;
    assert_eq!(read_wires(&bright, file).unwrap().values(), [1.4, 0.5, 0.2]);
}

#[test]
fn a_version_1_project_keeps_each_lock_and_names_any_that_matches_nothing() {
    let text = shadertoy(
        "vec3 tint = vec3(1.4, 0.5, 0.5), ink = vec3(0.1, 0.2, 0.3);",
        &format!("{BODY} c.rgb *= tint * ink;"),
    );
    let open = |names: &[&str]| {
        let wires: serde_json::Map<_, _> = names
            .iter()
            .map(|&name| (name.into(), json!({ "free": false })))
            .collect();
        let shader = json!({ "name": "a.glsl", "bytes": BASE64_STANDARD.encode(&text) });
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            json!({ "version": 1, "shader": shader, "wires": wires }).to_string(),
        )
        .unwrap();
        Project::open(file.path()).unwrap()
    };
    let project = open(&["tint.x", "tint.b", "ink.y", "mainImage:4", "k#2"]);
    let source = source(&text);
    let locked = source
        .wires()
        .iter()
        .filter(|wire| project.choice(wire).free == Some(false));
    assert_eq!(
        locked.map(|wire| wire.value).collect::<Vec<_>>(),
        [1.4, 0.5, 0.2, 2.5, 0.8]
    );

    let refusal = open(&["ink.r", "mainImage:40"])
        .job(&Devices::default())
        .err();
    assert!(matches!(refusal, Some(Error::UnmatchedChoices(names)) if names == ["mainImage:40"]));
}
