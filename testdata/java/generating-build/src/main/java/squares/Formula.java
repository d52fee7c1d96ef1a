package squares;

/** The build quotes this file, and nothing runs it. */
class Formula {
    static int area(int side) {
        return side * side;
    }
}
