use serde_json::json;

use super::*;

fn one(text: &str) -> Value {
    let mut objects = parse(text.as_bytes()).unwrap();
    assert_eq!(objects.len(), 1);
    objects.remove(0)
}

fn refusal(bytes: impl Read) -> String {
    format!("{:#}", parse(bytes).unwrap_err())
}

#[test]
fn a_scalar_that_a_number_or_boolean_would_respell_stays_text() {
    let spellings = "1.30 1.0 007 1e3 1e999 0x1f 0o17 1_000 +1 .5 .inf yes No on y True \
                     9007199254740993 123456789012345678901234567890";
    for spelling in spellings.split_whitespace() {
        assert_eq!(
            one(&format!("é: [{spelling}]\nb: {spelling} # note")),
            json!({"é": [spelling], "b": spelling})
        );
    }
}

#[test]
fn plain_numbers_and_booleans_keep_their_type() {
    assert_eq!(
        one("a: [0, 3, -1, 1.33, true, false, null, '3']"),
        json!({"a": [0, 3, -1, 1.33, true, false, null, "3"]})
    );
}

#[test]
fn a_providers_numbers_are_numbers_but_its_versions_and_labels_are_text() {
    assert_eq!(
        one("overrides: {price: 0.50, fips: yes, nodeVersion: 1.30, nodeLabels: {a: no}}"),
        json!({"overrides": {"price": 0.5, "fips": true, "nodeVersion": "1.30", "nodeLabels": {"a": "no"}}})
    );
    assert_eq!(one("overrides: 1.30"), json!({"overrides": "1.30"}));
}

#[test]
fn spelling_survives_anchors_and_merge_keys() {
    assert_eq!(
        one("a: &pool {version: &v 1.30, count: 1}\nb: {<<: *pool, count: 2}\nc: *v"),
        json!({"a": {"version": "1.30", "count": 1}, "b": {"version": "1.30", "count": 2}, "c": "1.30"})
    );
}

#[test]
fn json_documents_need_nothing_between_them_and_keep_their_line_numbers() {
    for between in ["", " ", "\n", "\r\n\r\n", "\n---\n"] {
        let text = ["{\"a\": \"}{\"}", "[{\"b\": 1}]", "{\n  \"c\": 2\n}"].join(between);
        let expected = [json!({"a": "}{"}), json!({"b": 1}), json!({"c": 2})];
        assert_eq!(parse(text.as_bytes()).unwrap(), expected, "{text}");
    }
    let cut_short = refusal("{}\n{}\n{\"a\": ]".as_bytes());
    assert!(cut_short.contains("line 3"), "{cut_short}");
}

#[test]
fn keys_keep_their_spelling() {
    assert_eq!(
        one("{1.30: a, no: b, 007: c}"),
        json!({"1.30": "a", "no": "b", "007": "c"})
    );
}

#[test]
fn windows_encodings_read_like_utf8() {
    let text = "\u{feff}# café\r\nname: 日本\r\nversion: 1.30\r\n";
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(to_bytes).collect();
    let saved: [Vec<u8>; 3] = [
        text.into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in saved {
        assert_eq!(
            parse(&bytes[..]).unwrap(),
            [json!({"name": "日本", "version": "1.30"})]
        );
    }
    assert!(refusal(&b"name: caf\xe9"[..]).contains("save it as UTF-8"));
}

#[test]
fn json_is_read_with_its_tabs_and_escapes() {
    assert_eq!(
        one("{\n\t\"a\":\"\\ud83d\\ude00\\/\",\n\t\"version\":1.30\n}"),
        json!({"a": "😀/", "version": "1.30"})
    );
}

#[test]
fn documents_lists_and_arrays_all_give_their_objects() {
    let text = "---\n# empty\n---\na: 1\n---\nkind: List\nitems: [{a: 2}]\n---\n[{a: 3}]\n...\n";
    assert_eq!(
        parse(text.as_bytes()).unwrap(),
        [json!({"a": 1}), json!({"a": 2}), json!({"a": 3})]
    );
}

#[test]
fn a_broken_file_is_refused_with_its_line_but_not_its_text() {
    for text in [
        "a: 1\na: hunter2",
        "a: 1\nb: \"hunter2",
        "a: 1\n--- hunter2",
    ] {
        let message = refusal(text.as_bytes());
        assert!(message.contains("line 2"), "{message}");
        assert!(!message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_file_past_a_limit_is_refused_with_that_limit() {
    let mut laughs = "l0: &l0 [x]\n".to_string();
    for level in 1..10 {
        let aliases = format!("*l{},", level - 1).repeat(9);
        laughs += &format!("l{level}: &l{level} [{aliases}]\n");
    }
    let long_alias = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 16), "*a,".repeat(600));
    let cases = [
        (laughs, "limit of 200000 values"),
        (long_alias, "limit of 32 MiB"),
        ("- ".repeat(100_000), "limit of 64 levels"),
        ("[".repeat(100) + &"]".repeat(100), "limit of 64 levels"),
        ("[".repeat(100_000), "recursion limit"),
    ];
    for (text, limit) in cases {
        // Files are read on the main thread, whose stack is four times a test's.
        let main = std::thread::Builder::new().stack_size(8 << 20);
        let reading = main.spawn(move || refusal(text.as_bytes())).unwrap();
        let message = reading.join().unwrap();
        assert!(message.contains(limit), "{message}");
    }
    assert!(refusal(io::repeat(b'#')).contains("limit of 32 MiB"));
}

#[test]
fn a_thousand_pools_may_share_one_anchor() {
    let text = format!("a: &a {{count: 1}}\nb: [{}]", "{<<: *a},".repeat(1000));
    assert_eq!(one(&text)["b"][999], json!({"count": 1}));
}

#[test]
fn written_text_is_quoted_wherever_yaml_1_1_would_take_it_for_something_else() {
    let texts = "1.30 1 007 0o7 0x1f 1e3 1_000 1:30 yes No y n on OFF null ~ true .inf \
                 2024-01-01 2024-01-01T00:00:00Z << =";
    for text in texts.split_whitespace() {
        let yaml = to_yaml(&json!({text: text})).unwrap();
        assert_eq!(
            yaml.replace('\'', "\""),
            format!("\"{text}\": \"{text}\"\n")
        );
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_written_text_reads_back(text in "[ -~\t\n\r\u{1b}\u{85}\u{2028}\u{feff}é]{0,12}") {
        let value = json!({&text: [&text]});
        assert_eq!(one(&to_yaml(&value).unwrap()), value);
    }
}
