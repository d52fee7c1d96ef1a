class Quoted {
    static int onlyRead(int a) { return a + 1; }
    static int likeItsText(int a) { return a + 2; }
    static int neitherRunNorChecked(int a) { return a + 3; }
}
