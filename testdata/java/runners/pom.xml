<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>runners</groupId>
  <artifactId>runners</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <modules><module>four</module><module>platform</module><module>ng</module></modules>
  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
</project>
