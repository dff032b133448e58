package io.lockonce.idempotent.internal.payload;

/** Two texts read as one, so that a long one need not be copied. */
record JoinedText(CharSequence first, CharSequence second) implements CharSequence {

    /** Up to this length, a copy is smaller or quicker to read. */
    private static final int LONGEST_COPY = 128;

    static CharSequence of(CharSequence first, CharSequence second) {
        return first.length() + second.length() > LONGEST_COPY
                ? new JoinedText(first, second)
                : first.toString() + second;
    }

    @Override
    public int length() {
        return first.length() + second.length();
    }

    @Override
    public char charAt(int index) {
        int split = first.length();
        return index < split ? first.charAt(index) : second.charAt(index - split);
    }

    @Override
    public CharSequence subSequence(int start, int end) {
        return toString().substring(start, end);
    }

    @Override
    public String toString() {
        return first.toString() + second;
    }
}
