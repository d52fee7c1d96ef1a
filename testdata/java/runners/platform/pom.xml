<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>runners</groupId><artifactId>runners</artifactId><version>1</version></parent>
  <artifactId>platform</artifactId>
  <dependencies>
    <dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.14.5</version><scope>test</scope></dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.0</version>
        <configuration>
          <excludedGroups>slow</excludedGroups>
          <reuseForks>false</reuseForks>
          <properties>
            <configurationParameters>junit.jupiter.conditions.deactivate = org.junit.*DisabledCondition</configurationParameters>
          </properties>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
