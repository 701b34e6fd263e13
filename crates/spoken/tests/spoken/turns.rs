//! Judgements of whole turns.

use playcall_spoken::{asks_to_repeat, assent, is_farewell, is_question};

use crate::check;

#[test]
fn judges_assent() {
    let table = "
        Yes <- yes | yep that's right, thanks | sounds good | go ahead and book it | correct | no problem, go ahead
        Yes <- sure, why not | yes, no changes | great, can't wait | um, yes please | that works fine for me
        Yes <- sí | oui, merci | ja | sim | va bene | haan ji | जी हाँ | ठीक है। | uh-huh | ＹＥＳ
        No <- no | that's not right | yeah no | don't charge it | wait | cancel that | yes, actually no | ok wait
        No <- hold on | that won't work | not Friday | no change it to five | nein | नहीं | absolutely not | uh-uh
        No <- yes, I don't think so | please don't | that isn't what I said | non merci
        Unclear <- Yes but Saturday | yes, 5pm | yes? | I guess | right, how much is it? | thanks | | no problem
        Unclear <- is that right | yeah right | yes and | ok, um | that's okay, thanks | I'm good | yes if it's free
        Unclear <- yes, what's the wait | yes, is there no parking | good morning | make it | yes 🤔 | I don't know
        Unclear <- okay so is it correct | almost right | yes, can I cancel later | you sure | all | right then you confirm
    ";
    check(table, |text| format!("{:?}", assent(text)));
}

#[test]
fn judges_farewells() {
    let table = "
        true <- bye | that's all, thanks | I have to go | have a great day | sorry, I've got to run now
        true <- thanks for your help that's all I need | no, nothing else | see you on Friday | wrong number, bye
        true <- okay bye thanks for everything | thanks have a nice day
        false <- don't hang up | before I say goodbye, one thing | by the way | bye, oh what time was it | thanks
        false <- that's all correct | I have to go to the dentist | a haircut, that's all | yes that's it
        false <- bye, wait | can I see you on Friday | I want to see you | that's all wrong | please do not just hang up
        false <- I need to take care of a bill | that's all right
    ";
    check(table, |text| is_farewell(text).to_string());
}

#[test]
fn judges_questions() {
    let table = "
        true <- Friday? | how much is it | yes do you take cards | is parking free | okay and where are you
        true <- I was wondering about parking | that works can you text me | which doctor | what's the address
        false <- that's what I want | do it | have a nice day | what a relief | Friday at four | that is it
        false <- when I arrive I'll pay | yes it is | will do | May 5th | Will Smith | Friday, which is fine
    ";
    check(table, |text| is_question(text).to_string());
}

#[test]
fn judges_requests_to_repeat() {
    let table = "
        true <- sorry, what? | say that again | pardon | could you repeat the time | I didn't catch that | sorry?
        false <- sorry | what time is it | I need a repeat prescription | let me repeat that | don't say that again
        false <- I'd like to come again next week | thanks again
    ";
    check(table, |text| asks_to_repeat(text).to_string());
}
