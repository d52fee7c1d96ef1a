interface Limits {
    int BASE = 2;
    int CHECKED_BY_A_TEST = 5;
    int SHARED_WITH_A_TEST = 7;
    int IN_AN_ANNOTATION = 9;
}
