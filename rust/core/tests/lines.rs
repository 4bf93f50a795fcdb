//! The lines of a CSV text, against a version that looks at each byte.

mod common;

use common::config;
use proptest::prelude::*;
use whyrec_core::lines::{Lines, lines};

fn byte_by_byte(text: &[u8]) -> Lines {
    let mut found = Lines::default();
    let is_edge = |at: Option<usize>| {
        at.and_then(|at| text.get(at))
            .is_none_or(|byte| b"\"\n,".contains(byte))
    };
    for (at, &byte) in text.iter().enumerate() {
        let quoted = text[..at].iter().filter(|&&each| each == b'"').count() % 2 == 1;
        if byte == b'\n' {
            found.breaks.push(at as i64);
            found.quoted.push(quoted);
        } else if byte == b'"' {
            let outside = if quoted {
                Some(at + 1)
            } else {
                at.checked_sub(1)
            };
            found.has_stray_quotes |= !is_edge(outside);
        }
    }
    found
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_bytes_give_the_same_lines(
        text in prop::collection::vec(prop::sample::select(&b"\"\n,a#\x0b\x8a\xa2\0"[..]), 0..200),
    ) {
        prop_assert_eq!(lines(&text, b','), byte_by_byte(&text));
    }

    #[test]
    fn standard_text_has_no_stray_quotes(text in "((\"([a,\n]|\"\"){0,9}\"|a{0,9})[,\n]){0,20}") {
        let found = lines(text.as_bytes(), b',');
        prop_assert!(!found.has_stray_quotes);
        prop_assert_eq!(found, byte_by_byte(text.as_bytes()));
    }
}
