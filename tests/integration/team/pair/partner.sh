# One of a pair, who does whatever `tdd pair wait` says. Both run this script, and hear of each other in no other way.
# Usage: partner.sh PARTNER FUNCTION OPERATOR ANSWER, for the function that this one is to build.
build() {
    printf 'import calc\n\n\ndef test_%s():\n    assert calc.%s(6, 3) == %s\n' "$2" "$2" "$4" > "tests/test_$2.py"
    tdd red --commit
    printf '\n\ndef %s(a, b):\n    return a %s b\n' "$2" "$3" >> calc.py
    tdd green --commit
    tdd review request > /dev/null
}

while true; do
    move=$(tdd pair wait --timeout 200)
    echo "$move"
    stage=$(echo "$move" | grep -oE -m1 'problem|solution|plan' || true)
    case $move in
    FINISHED*) exit 0 ;;
    *"waits for you to agree"*) tdd pair agree "$stage" ;;
    *"is proposed yet"*) tdd pair propose "$stage" "docs/$stage.md" ;;
    # Both may hear that the turn is free, and then one of them is refused.
    *"the turn is free"* | *"asks: build"*) if tdd pair take; then build "$@"; fi ;;
    *"waits for your review"*)
        tdd review submit --pass on-task pinned --pass correct read --pass right clean --pass smart short ;;
    *"has passed its review"*)
        tdd close --commit
        if [ "$(grep -c ^def calc.py)" = 3 ]; then
            tdd pair finish --follow-up "tag the release"
        else
            tdd pair handoff --to "$1" --ask "build the other function in calc.py"
        fi ;;
    *"has signed off"*) tdd pair finish ;;
    *) exit 9 ;;
    esac
done
